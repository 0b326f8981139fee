- uses: actions/setup-python@v5
  with:
    python-version: "3.12"
