title: "Ai & Fang, Table 1: bilingual word embeddings"
pairs: [de-en, fr-en, ru-en]
metrics: [bleu_paper]
published_on: they are Ai & Fang's, from full-size training on WMT News Crawl
groups:
  - - name: "Baseline"
      recipe: ubwe
      published:
        bleu_paper: {de-en: 21.34, en-de: 17.89, fr-en: 24.20, en-fr: 25.83, ru-en: 9.19, en-ru: 8.08}
    - name: "+AL"
      recipe: ubwe
      set: {adversarial.weight: 1}
      published:
        bleu_paper: {de-en: 22.23, en-de: 18.11, fr-en: 25.50, en-fr: 27.97, ru-en: 9.38, en-ru: 8.22}
    - name: "+UBWE agreement"
      recipe: ubwe
      set: {agreement.weight: 1}
      published:
        bleu_paper: {de-en: 22.67, en-de: 18.29, fr-en: 25.87, en-fr: 28.38}
    - name: "+Naive"
      recipe: ubwe
      reg: naive
      published:
        bleu_paper: {de-en: 23.01, en-de: 18.57, fr-en: 26.01, en-fr: 28.51, ru-en: 9.42, en-ru: 8.31}
    - name: "+Auto-encoder"
      recipe: ubwe
      reg: autoencoder
      published:
        bleu_paper: {de-en: 23.46, en-de: 18.91, fr-en: 26.57, en-fr: 29.55, ru-en: 10.11, en-ru: 9.04}
    - name: "+GAN"
      recipe: ubwe
      reg: gan
      published:
        bleu_paper: {de-en: 24.12, en-de: 19.87, fr-en: 27.24, en-fr: 30.53, ru-en: 9.89, en-ru: 8.71}
    - name: "+BOW"
      recipe: ubwe
      reg: bow
      published:
        bleu_paper: {de-en: 23.87, en-de: 19.22, fr-en: 26.96, en-fr: 30.17, ru-en: 10.42, en-ru: 9.35}
