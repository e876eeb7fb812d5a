"""Protocol B as an analysis: each module adds one part to the summary, the terminal, TensorBoard and the viewer."""
