"""American English, pronounced as in CMUdict."""
