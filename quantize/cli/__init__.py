"""Options, messages and exit status. No image logic lives here."""
