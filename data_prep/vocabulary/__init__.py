"""The mapping between tokens and a model's ids, and the `TextPipeline` that applies it."""
