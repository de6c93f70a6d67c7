"""The typed config, one module a section. `settings.load_config` validates it whole."""
