"""The paper's metrics, over the results of any method. Needs the `eval` extra, and no ComfyUI."""
