name: pkg release
description: Publish files as a GitHub release that is whole or not public, and safe to run again.

inputs:
  files:
    description: Paths or globs, one to a line or with commas between them. Each must match. The default is the folder `from`.
  from:
    description: Output folders of pkg, one to a line. The default is dist.
  to:
    description: Further destinations, one to a line, such as pypi or azure:builds.
  tag_name:
    description: The release's tag. The default is the pushed tag, else that of the stamp.
  name:
    description: The release's title.
  body:
    description: The notes. The default lists the files and the commits.
  body_path:
    description: A file with the notes. It prevails over `body`.
  prerelease:
    description: Mark the release as a prerelease.
    default: "false"
  draft:
    description: Store the files, but make nothing public.
    default: "false"
  target_commitish:
    description: Where the tag goes. The default is the commit that was built.
  overwrite_files:
    description: Replace files that the release has with other bytes.
    default: "false"
  repository:
    description: OWNER/NAME, if it is not this repository.
  token:
    description: A token that may write contents. GITHUB_TOKEN in the step's environment prevails.
    default: ${{ github.token }}
  fail_on_unmatched_files:
    description: Has no effect, since a glob that matches nothing is always an error.
  generate_release_notes:
    description: Has no effect, since notes are written unless you give your own.

outputs:
  url:
    description: The release's address.
    value: ${{ steps.release.outputs.url }}
  tag:
    description: Its tag.
    value: ${{ steps.release.outputs.tag }}
  version:
    description: The name of the build.
    value: ${{ steps.release.outputs.version }}
  stamp:
    description: The whole stamp, for PKG_STAMP.
    value: ${{ steps.release.outputs.stamp }}
  assets:
    description: A JSON list of the files, each with name, url, sha256 and destination.
    value: ${{ steps.release.outputs.assets }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false
    # Inputs travel in the environment, where no shell can read them as code.
    - id: release
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/pkg
        PKG_ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: |
        if [ ! -d "$PYTHONPATH" ]; then
          "$PYTHON" -m pip install --quiet --target "$PYTHONPATH" --constraint "$GITHUB_ACTION_PATH/.ci/constraints.txt" "$GITHUB_ACTION_PATH"
        fi
        "$PYTHON" -P -m packager.cli.action
