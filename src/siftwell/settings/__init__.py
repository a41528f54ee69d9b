"""Settings come from flags, then the environment, then one TOML file. Each layer takes only its own group."""
