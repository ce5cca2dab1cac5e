"""Systems that make the first synthetic sources, before the model can translate."""
