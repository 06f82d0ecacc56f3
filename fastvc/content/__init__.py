"""The content encoder, which hears what is said, whoever says it and wherever."""
