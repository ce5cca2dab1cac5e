reg:
  name: bow
