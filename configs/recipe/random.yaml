# Table 3 of Ai & Fang: XLM's model from Xavier initialization. λ rises from 0 to 1 over the first
# two thirds, which is 200,000 steps at the paper's size. reg.weight=1 gives the table's other rows.
base: xlm
model: {embedding_init: xavier}
pretraining: {steps: 0}
reg: {weight: [[0, 0], [0.666667, 1]]}

small:
  back_translation: {word_by_word: 0}
  close:
    # Without pre-training, the model replaces a barred subword almost at random, so few are barred.
    text: {min_share: 0.05}
    optimizer: {rate: 0.006}
    denoising: {batch_tokens: 900}  # This raises the dev score more than further steps do.
    train: {steps: 1400}
