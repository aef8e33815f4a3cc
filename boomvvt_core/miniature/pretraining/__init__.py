"""Training the miniature base models from scratch. They stand where the public Wan and Qwen weights do."""
