"""ComfyUI in general: start-up, model files, loading, LoRAs and its sampler."""
