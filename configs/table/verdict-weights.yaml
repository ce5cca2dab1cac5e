title: Does another λ help?
pairs: [de-en, ru-en]
# As in `verdict`, which has λ = 1, and whose baseline it shares.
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
    - {name: "GAN, λ = 0.1", reg: gan, set: {reg.weight: 0.1}}
    - {name: "GAN, annealed λ", reg: gan, set: {reg.weight: [[0, 0], [0.666667, 1]]}}
    # At this λ their gradient is about as large as that of Eq. 3.
    - {name: "Naive, λ = 30", reg: naive, set: {reg.weight: 30}}
    - {name: "BOW, λ = 30", reg: bow, set: {reg.weight: 30}}
