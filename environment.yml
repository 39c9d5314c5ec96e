# conda env create -f environment.yml && conda activate starcast
name: starcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  # The libraries come through pip: conda-forge's scikit-surprise would force NumPy 1.
  - pip:
      - -e .[lab]
