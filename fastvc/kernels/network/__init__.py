"""Small neural networks: the content encoder, and the decoders that learn a target's voice."""
