reg:
  name: naive
