title: Do the regularizers help?
pairs: [de-en, ru-en]
groups:
  - - {name: No regularizer}
    - {name: Naive, reg: naive}
    - {name: Auto-encoder, reg: autoencoder}
    - {name: GAN, reg: gan}
    - {name: BOW, reg: bow}
