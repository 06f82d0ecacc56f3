"""What training makes of its recordings: what is speech, whose it is, and how clean."""
