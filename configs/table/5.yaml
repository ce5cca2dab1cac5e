title: "Ai & Fang, Table 5: the effect of λ"
pairs: [de-en]
metrics: [bleu_paper]
published_on: they are Ai & Fang's, from full-size training on WMT News Crawl
groups:
  - - name: "Baseline"
      recipe: ubwe
      published: {bleu_paper: {de-en: 21.34, en-de: 17.89}}
    - name: "+GAN, annealed λ"
      recipe: ubwe
      reg: gan
      set: {reg.weight: [[0, 0], [0.666667, 1]]}
      published: {bleu_paper: {de-en: 23.89, en-de: 19.71}}
    - name: "+GAN, λ = 1"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 1}
      published: {bleu_paper: {de-en: 24.12, en-de: 19.87}}
    - name: "+GAN, λ = 0.01"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 0.01}
      published: {bleu_paper: {de-en: 22.12, en-de: 18.05}}
    - name: "+GAN, λ = 0.1"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 0.1}
      published: {bleu_paper: {de-en: 22.95, en-de: 18.31}}
    - name: "+GAN, λ = 0.5"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 0.5}
      published: {bleu_paper: {de-en: 23.87, en-de: 19.66}}
    - name: "+GAN, λ = 2"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 2}
      published: {bleu_paper: {de-en: 23.51, en-de: 19.85}}
    - name: "+GAN, λ = 5"
      recipe: ubwe
      reg: gan
      set: {reg.weight: 5}
      published: {bleu_paper: {de-en: 22.30, en-de: 18.87}}
