"""Speaker verification with a GMM-UBM."""
