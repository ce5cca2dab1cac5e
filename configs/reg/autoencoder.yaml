reg:
  name: autoencoder
