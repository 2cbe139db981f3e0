# Evaluates a pull request and its base, gates on the comparison, and posts it as a comment.
# Copy to .github/workflows/, and put your own task and model in the two `inspect eval` lines.
# requirements.txt must install inspect-ai and trueerror.
name: Evaluation gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      INSPECT_EVAL_MODEL: ${{ vars.EVAL_MODEL }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: candidate
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r candidate/requirements.txt

      - name: Evaluate both versions
        run: |
          (cd base && inspect eval task.py --log-dir ../main)
          (cd candidate && inspect eval task.py --log-dir ../pr)

      # Exit 0 passes. 1 is worse, 2 is bad input, and 3 means that the items cannot tell.
      - name: Gate
        run: trueerror compare main pr --require not-worse --margin 0.02 --out gate.md --out gate.html

      - name: Post the result
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cat gate.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file gate.md

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('gate.html') != '' }}
        with:
          name: report
          path: gate.html
