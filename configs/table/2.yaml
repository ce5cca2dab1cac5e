title: "Ai & Fang, Table 2: encoder-decoder pre-training"
pairs: [de-en, fr-en, ro-en]
metrics: [bleu_paper]
published_on: they are Ai & Fang's, from full-size training on WMT News Crawl
groups:
  - - name: "XLM"
      recipe: xlm
      published:
        bleu_paper: {de-en: 33.81, en-de: 26.32, fr-en: 32.87, en-fr: 32.94, ro-en: 31.12, en-ro: 32.81}
    - name: "XLM +Naive"
      recipe: xlm
      reg: naive
      published:
        bleu_paper: {de-en: 34.01, en-de: 26.49, fr-en: 33.17, en-fr: 33.33, ro-en: 31.54, en-ro: 33.12}
    - name: "XLM +Auto-encoder"
      recipe: xlm
      reg: autoencoder
      published:
        bleu_paper: {de-en: 34.34, en-de: 26.78, fr-en: 33.51, en-fr: 33.64, ro-en: 31.92, en-ro: 33.61}
    - name: "XLM +GAN"
      recipe: xlm
      reg: gan
      published:
        bleu_paper: {de-en: 34.94, en-de: 27.12, fr-en: 33.92, en-fr: 34.24, ro-en: 32.53, en-ro: 34.01}
    - name: "XLM +BOW"
      recipe: xlm
      reg: bow
      published:
        bleu_paper: {de-en: 34.73, en-de: 26.90, fr-en: 33.65, en-fr: 33.90, ro-en: 32.30, en-ro: 33.69}
  - - name: "MASS"
      recipe: mass
      published:
        bleu_paper: {de-en: 34.91, en-de: 28.03, fr-en: 34.42, en-fr: 37.02, ro-en: 32.75, en-ro: 34.82}
    - name: "MASS +Naive"
      recipe: mass
      reg: naive
      published:
        bleu_paper: {de-en: 35.32, en-de: 28.27, fr-en: 34.82, en-fr: 37.44, ro-en: 33.01, en-ro: 35.21}
    - name: "MASS +Auto-encoder"
      recipe: mass
      reg: autoencoder
      published:
        bleu_paper: {de-en: 35.59, en-de: 28.60, fr-en: 35.09, en-fr: 37.72, ro-en: 33.35, en-ro: 35.52}
    - name: "MASS +GAN"
      recipe: mass
      reg: gan
      published:
        bleu_paper: {de-en: 36.04, en-de: 28.98, fr-en: 35.61, en-fr: 38.29, ro-en: 34.01, en-ro: 35.91}
    - name: "MASS +BOW"
      recipe: mass
      reg: bow
      published:
        bleu_paper: {de-en: 35.75, en-de: 28.81, fr-en: 35.27, en-fr: 37.84, ro-en: 33.68, en-ro: 35.74}
  - - name: "mBART"
      recipe: mbart
      published:
        bleu_paper: {de-en: 33.65, en-de: 29.37, fr-en: 32.75, en-fr: 34.12, ro-en: 30.01, en-ro: 34.54}
    - name: "mBART +Naive"
      recipe: mbart
      reg: naive
      published:
        bleu_paper: {de-en: 33.87, en-de: 29.61, fr-en: 32.90, en-fr: 34.63, ro-en: 30.32, en-ro: 34.81}
    - name: "mBART +Auto-encoder"
      recipe: mbart
      reg: autoencoder
      published:
        bleu_paper: {de-en: 34.49, en-de: 30.19, fr-en: 33.11, en-fr: 35.03, ro-en: 30.21, en-ro: 35.00}
    - name: "mBART +GAN"
      recipe: mbart
      reg: gan
      published:
        bleu_paper: {de-en: 34.94, en-de: 30.82, fr-en: 33.56, en-fr: 35.55, ro-en: 30.94, en-ro: 35.46}
    - name: "mBART +BOW"
      recipe: mbart
      reg: bow
      published:
        bleu_paper: {de-en: 34.71, en-de: 30.47, fr-en: 33.41, en-fr: 35.19, ro-en: 30.60, en-ro: 35.14}
