reg:
  name: gan
