title: "RWTH: additional features"
pairs: [de-en]
metrics: [bleu, ter]
published_on: they are RWTH's, on newstest2018 after full-size training on WMT News Crawl
groups:
  - - name: "Baseline"
      recipe: rwth-batch
      published: {bleu: {de-en: 18.1, en-de: 14.0}, ter: {de-en: 67.1, en-de: 77.0}}
    - name: "+frozen embeddings"
      recipe: rwth-batch
      set: {model.frozen: true}
      published: {bleu: {de-en: 16.9, en-de: 12.6}, ter: {de-en: 71.5, en-de: 83.6}}
    - name: "frozen, +gating"
      recipe: rwth-batch
      set: {model.frozen: true, model.gate: true}
      published: {bleu: {de-en: 17.6, en-de: 14.2}, ter: {de-en: 67.3, en-de: 77.2}}
    - name: "frozen, +weight normalisation"
      recipe: rwth-batch
      set: {model.frozen: true, model.weight_norm: true}
      published: {bleu: {de-en: 17.5, en-de: 13.6}, ter: {de-en: 68.4, en-de: 77.7}}
    - name: "+weight normalisation"
      recipe: rwth-batch
      set: {model.weight_norm: true}
      published: {bleu: {de-en: 18.2, en-de: 14.4}, ter: {de-en: 67.1, en-de: 76.9}}
    - name: "+adversarial loss"
      recipe: rwth-batch
      set: {adversarial.weight: 1}
      published: {bleu: {de-en: 16.9, en-de: 12.8}, ter: {de-en: 69.0, en-de: 79.6}}
    - name: "+unshared decoder"
      recipe: rwth-batch
      set: {model.language_specific_decoder: true}
      published: {bleu: {de-en: 17.3, en-de: 13.9}, ter: {de-en: 68.0, en-de: 77.4}}
    - name: "+drop auto-encoding and noise"
      recipe: rwth-batch
      set: {denoising.last_epoch: 4}
      published: {bleu: {de-en: 18.3, en-de: 14.4}, ter: {de-en: 66.9, en-de: 76.5}}
