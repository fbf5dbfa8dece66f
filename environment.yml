# From this folder: conda env create -f environment.yml (or micromamba create -f environment.yml).
# tests/course/test_environment.py keeps this list in step with pyproject.toml.
name: second-agent
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.13
  - click>=8.2
  - filelock>=3.16
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.10  # Matplotlib without Qt, which notebooks do not use
  - msgspec>=0.21
  - nbval>=0.11
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11
  - platformdirs>=4
  - pooch>=1.8
  - psutil>=6
  - pydantic>=2.10
  - python-dateutil>=2.9
  - rich>=13.9
  - scipy>=1.14
  - simpy>=4.1
  - tomlkit>=0.13
  - zstandard>=0.23
  # For the tests
  - hatchling>=1.27
  - hypothesis>=6.100
  - nbclient>=0.10
  - openai>=2.0
  - pytest>=8
  - pytest-random-order>=1.1
  - pytest-xdist>=3.6
  - pyyaml>=6
  - pip
  - pip:
      - genai-prices>=0.4.2
      - playwright>=1.48
      - python-calamine>=0.12
      - -e .
