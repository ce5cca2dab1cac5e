title: Do the regularizers help?
pairs: [de-en, ru-en]
set:
  train.steps: 1000
  train.validate_every: 1000  # The last weights are scored, so no choice adds its own chance.
  train.checkpoints_kept: 4
groups:
  - - {name: No regularizer}
    - {name: Naive, reg: naive}
    - {name: Auto-encoder, reg: autoencoder}
    - {name: GAN, reg: gan}
    - {name: BOW, reg: bow}
