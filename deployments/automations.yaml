# prefect automation create --from-file deployments/automations.yaml
automations:
  - name: Mark dead runs as crashed
    description: A run whose machine dies sends no more heartbeats, and would stay Running.
    trigger:
      type: event
      posture: Proactive
      match:
        prefect.resource.id: prefect.flow-run.*
      for_each: [prefect.resource.id]
      after: [prefect.flow-run.heartbeat]
      expect: [prefect.flow-run.*]
      threshold: 1
      # Three of Prefect's default heartbeats, which are 180 seconds apart.
      within: 540
    actions:
      - type: change-flow-run-state
        state: CRASHED
        message: No heartbeat came, so the run's process is taken to be dead.
