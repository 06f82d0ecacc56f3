"""The `gmm` timbre method: a joint GMM on mel-cepstra, learned without shared sentences."""
