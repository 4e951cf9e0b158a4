# prefect work-pool create wrapsel --type process
# prefect deploy --all --prefect-file deployments/prefect.yaml
# prefect worker start --pool wrapsel
#
# Set WRAPSEL_DATA (a folder or S3 prefix), WRAPSEL_TARGET, WRAPSEL_NAME and WRAPSEL_STORE when
# you deploy, or write the values in below.
name: wrapsel

# The flows come from the installed package, so there is no code to fetch.
pull: []

definitions:
  pool: &pool
    name: wrapsel
  # Any key of a settings file can go here. A run's own `data` parameter replaces only the data.
  settings: &settings
    data: "{{ $WRAPSEL_DATA }}"
    target: "{{ $WRAPSEL_TARGET }}"
    name: "{{ $WRAPSEL_NAME }}"
    store: "{{ $WRAPSEL_STORE }}"

deployments:
  - name: nightly
    description: Retrains every night. Data that has not changed ends as `unchanged`.
    entrypoint: wrapsel.flows.retraining:retrain
    work_pool: *pool
    concurrency_limit: 1
    parameters:
      settings: *settings
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC

  - name: on-data
    description: Retrains on the data that an event or the watcher names.
    entrypoint: wrapsel.flows.retraining:retrain
    work_pool: *pool
    concurrency_limit: 1
    parameters:
      settings: *settings
    triggers:
      - type: event
        expect: [wrapsel.data.arrived]
        match:
          prefect.resource.id: "wrapsel.data.{{ $WRAPSEL_NAME }}"
        parameters:
          data: "{{ event.payload.uri }}"

  - name: watcher
    description: Starts on-data once for each new, complete state of the data.
    entrypoint: wrapsel.flows.watching:watch
    work_pool: *pool
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    parameters:
      place: "{{ $WRAPSEL_DATA }}"
      deployment: wrapsel-retrain/on-data
      quiet: 30
    schedules:
      - interval: 300
