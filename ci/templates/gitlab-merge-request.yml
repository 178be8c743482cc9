# Gates each merge request against its base. Copy ci/action/gate.sh to .gitlab/meshgate-gate.sh,
# and this job into .gitlab-ci.yml.
meshgate:
  image: rust:1.100-bookworm
  # This image has no GPU, and gets a software driver. For a runner of yours, add its tags
  # and drop before_script.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  timeout: 1h
  variables:
    # The base may lie any number of commits back.
    GIT_DEPTH: "0"
    # For a renderer of your own, name its Cargo binary. Otherwise set MESHGATE_GIT and MESHGATE_REV,
    # here or in the project's CI/CD variables, to meshgate's git URL and a commit hash.
    MESHGATE_BIN: ""
    MESHGATE_BUILDS: .meshgate-builds
  cache:
    key:
      prefix: meshgate-$MESHGATE_REV
      files: [Cargo.lock]
    paths: [.meshgate-builds/, target/release/]
    when: always
  before_script:
    - apt-get update -q
    - apt-get install -qy --no-install-recommends git-lfs libvulkan1 mesa-vulkan-drivers
  script:
    # A merged-results pipeline builds a merge with the target's tip, and only it sets the first name.
    - bash .gitlab/meshgate-gate.sh "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
  artifacts:
    when: always
    expose_as: meshgate report
    paths:
      - meshgate-run/report.html
      - meshgate-run/run.json
      - meshgate-run/frames/
    reports:
      junit: meshgate-run/junit.xml
