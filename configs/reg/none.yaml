reg:
  name: none
