name: sitemapbot
description: Writes the sitemap of a folder of built files, or of a live site.
inputs:
  url:
    description: The folder of built files, or the site's address.
    required: true
  public-url:
    description: Where the folder is served.
  output:
    description: The file to write. By default, sitemap.xml in the folder, or for a live site in the working folder.
  previous:
    description: The last sitemap, to take dates from, or `false`. By default, the one that the site serves.
  fail-on:
    description: Write the sitemap, but fail the step, when one of these holds, such as `broken_links>0`.
  options:
    description: Any other options, one NAME=VALUE a line.
  extras:
    description: The extras to install, such as `render,notify`.
outputs:
  outcome:
    description: published, failed, bad_options, held_back or interrupted.
    value: ${{ steps.crawl.outputs.outcome }}
  sitemap:
    description: The file that was written.
    value: ${{ steps.crawl.outputs.sitemap }}
  pages:
    description: How many pages it lists.
    value: ${{ steps.crawl.outputs.pages }}
  broken-links:
    description: How many broken links were found.
    value: ${{ steps.crawl.outputs.broken-links }}
  report:
    description: The report, as an HTML file.
    value: ${{ steps.crawl.outputs.report }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        python=$("$PYTHON" "$GITHUB_ACTION_PATH/scripts/environment.py" "$EXTRAS")
        echo "python=$python" >>"$GITHUB_OUTPUT"
    - id: crawl
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_PUBLIC_URL: ${{ inputs.public-url }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_PREVIOUS: ${{ inputs.previous }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        "$PYTHON" -X utf8 "$GITHUB_ACTION_PATH/scripts/action.py"
