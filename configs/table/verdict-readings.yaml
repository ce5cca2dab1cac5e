title: Does another reading of the equations help?
pairs: [de-en]
# As in `verdict`, whose baseline it shares.
set:
  # `quick`, shortened, with padded batches, the full softmax and back-translation inside the step.
  train.steps: 450
  train.buckets: 2
  train.packing: 0
  train.sampled_softmax: 0
  train.checkpoint_every: 150
  train.validate_every: 450  # One validation leaves no choice of model to add its own chance.
  back_translation.mode: live
  back_translation.ahead: 10
  train.checkpoints_kept: 3
groups:
  - - {name: No regularizer}
    - {name: "Auto-encoder, literal", reg: autoencoder, set: {reg.variant: literal}}
    - {name: "GAN, literal", reg: gan, set: {reg.variant: literal}}
    - {name: "BOW, literal", reg: bow, set: {reg.variant: literal}}
    - {name: "BOW, fragment", reg: bow, set: {reg.variant: fragment}}
    - {name: "Naive, fragment", reg: naive, set: {reg.variant: fragment}}
