name: pkg release
description: Publish files as a GitHub release that is whole or not public, and safe to run again.

inputs:
  files:
    description: Paths or globs, one to a line or with commas between them. Folders that a glob matches are skipped.
  working_directory:
    description: The folder that `files` are relative to. The default is the workspace.
  fail_on_unmatched_files:
    description: With false, an item of `files` that matches nothing is only a warning. The default is true.
  from:
    description: Output folders of pkg, one to a line. Without `files`, the default is dist if pkg has filled it.
  to:
    description: Further destinations, one to a line, such as pypi or azure:builds.
  tag_name:
    description: The release's tag. The default is the pushed tag, else that of the stamp.
  tag_prefix:
    description: In a monorepo, what this component's tags begin with, such as engine/. The default is the stamp's.
  name:
    description: The release's title. An existing release keeps its own unless this is given.
  body:
    description: The notes. An existing release keeps its own unless this is given; a new one lists files and commits.
  body_path:
    description: A file with the notes. It prevails over `body`.
  append_body:
    description: Add the notes below those of an existing release.
  generate_release_notes:
    description: Add the notes that GitHub generates from pull requests.
  previous_tag:
    description: The tag from which those notes start. The default is GitHub's choice.
  prerelease:
    description: Mark the release as a prerelease. An existing release stays what it is unless this is given.
  draft:
    description: Store the files, but make nothing public.
    default: "false"
  make_latest:
    description: true, false or legacy. With legacy, and by default, only the highest version is marked as the latest.
  target_commitish:
    description: A branch or commit for a new tag. The default is the commit that was built.
  overwrite_files:
    description: Replace files that the release has with other bytes.
    default: "false"
  repository:
    description: OWNER/NAME, if it is not this repository.
  token:
    description: A token that may write contents. The default is GITHUB_TOKEN in the step's environment, else the workflow's.
    default: ${{ github.token }}
  preserve_order:
    description: Only false is accepted, since files are uploaded several at a time.
  discussion_category_name:
    description: Not supported, and refused if it is given.

outputs:
  url:
    description: The release's address.
    value: ${{ steps.release.outputs.url }}
  id:
    description: Its id in GitHub's API.
    value: ${{ steps.release.outputs.id }}
  upload_url:
    description: The address at which it takes further files.
    value: ${{ steps.release.outputs.upload_url }}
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
    description: >-
      A JSON list of the files, each with name, url, sha256 and destination. Those on GitHub come first, and also have
      browser_download_url, id, size, state, content_type and digest.
    value: ${{ steps.release.outputs.assets }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    # Inputs travel in the environment, where no shell can read them as code.
    - id: release
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/pkg
        PKG_ACTION_INPUTS: ${{ toJSON(inputs) }}
        PKG_ACTION_WORKFLOW_TOKEN: ${{ github.token }}
      run: |
        # In a container or on a self-hosted runner, this Python does not lie where its RUNPATH looks for libpython.
        if [ "$(uname)" = Linux ]; then
          export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        if [ ! -d "$PYTHONPATH" ]; then
          "$PYTHON" -m pip install --quiet --target "$PYTHONPATH" --constraint "$GITHUB_ACTION_PATH/.ci/constraints.txt" "$GITHUB_ACTION_PATH"
        fi
        "$PYTHON" -P -m packager.cli.action
