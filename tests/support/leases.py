"""Five leases made from one template. Two allow pets, one forbids them, and one has no deposit."""

RENTS = {"Ash": "€950", "Beech": "€1,200", "Cork": "€780", "Damson": "€1,640", "Elder": "€1,015"}
_PETS = {"Ash": "Pets are allowed.", "Cork": "Pets are not allowed.", "Elder": "Pets are allowed."}


def write_leases(folder):
    folder.mkdir()
    for street, rent in RENTS.items():
        clauses = {
            "Rent": f"The Tenant pays a monthly rent of {rent}.",
            "Deposit": street != "Damson" and "The Tenant pays a deposit of two months before moving in.",
            "Animals": _PETS.get(street),
            "Repairs": "The Landlord mends the roof, the walls and the heating.",
        }
        body = "".join(f"## {heading}\n\n{text}\n\n" for heading, text in clauses.items() if text)
        (folder / f"{street.lower()}.md").write_text(f"# Lease of {street} Street\n\n{body}", encoding="utf-8")
    return folder
