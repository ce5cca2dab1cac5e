# For --init with --parallel or --dictionary and no other text. The model's lexicon takes in the new
# words, and the model trains briefly and gently on the sentences.
train: {corrections: true}
reg: {name: none}
model: {dropout: 0}
denoising: {weight: 0}
back_translation: {weight: 0, batch_tokens: 600}
parallel: {batch_tokens: 600}
optimizer: {rate: 0.0001, scale: [[0, 0.2], [0.1, 1]], cooldown: 0.7}

# A sampled softmax, or a higher rate, makes the model forget more than a few sentences teach.
small:
  train: {steps: 200, max_passes: 5, buckets: 1, packing: 48}

paper:
  train: {steps: 1000, max_passes: 5, buckets: 1}
