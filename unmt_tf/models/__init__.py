"""The encoder, the decoder, and the folder that holds a trained model."""
