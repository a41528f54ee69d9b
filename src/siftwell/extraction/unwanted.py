"""Files that could be read, but that nobody wants quoted: secrets, lock files and minified code."""

import re

from siftwell.extraction.formats import is_slack_export

SECRET = "it may hold secrets"
LOCK_FILE = "it is a lock file"
MINIFIED = "it is minified or generated"

_DATA = r"(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|tsv|xlsx?|ods|env)"
_STAGE = "local|dev|development|prod|production|staging|test"
_BY_NAME = re.compile(
    rf"""(?P<secret>
        (?:.*\.)?env(?:\.(?:{_STAGE}))? | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-]\w+)?
        | .*\.(?:pem|key|ppk|p12|pfx|jks|keystore|kdbx|ovpn|tfvars|tfstate)(?:\.json)?
        | (?:.*[ ._-])?
          (?:secrets?|credentials|passwords|(?:api|access|private)[ _-]?keys?|(?:recovery|backup)[ _-]codes)
          (?:[._-](?:{_STAGE}|export|[\d_-]+))?(?:\.{_DATA})?
        | (?:client_secret|service[_-]?account|bitwarden_export|lastpass_export).*\.(?:json|csv)
        | tokens?\.(?:json|txt) | auth\.json | vault\.ya?ml | kubeconfig(?:\.ya?ml)?
        | htpasswd | shadow | _?netrc | pgpass(?:\.conf)? | wp-config\.php
    ) | (?P<lock>
        .*[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)? | npm-shrinkwrap\.json | go\.sum | pylock(?:\.\w+)?\.toml
    ) | (?P<minified>
        .*[.-](?:min|bundle|chunk)\.(?:m?js|css) | .*\.(?:js|css)\.map | .*_pb2\.pyi? | .*\.pb\.go
    )""",
    re.VERBOSE,
)
_REASONS = {"secret": SECRET, "lock": LOCK_FILE, "minified": MINIFIED}
_LONGEST_LINE = 500  # on average, in code that a person wrote
_MOST_CODE_BYTES = 2_000_000


def unwanted_name(name: str) -> str | None:
    """Why a file of this name is left out, if it is."""
    found = _BY_NAME.fullmatch(name.lower().removesuffix(".gz"))
    return _REASONS[found.lastgroup] if found and found.lastgroup else None


def is_generated(code: bytes) -> bool:
    is_dense = len(code) > min(_MOST_CODE_BYTES, max(5000, _LONGEST_LINE * (code.count(b"\n") + 1)))
    return is_dense and not is_slack_export(code)
