# Runs the Job of job.yaml every night. See docs/fleets.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: lacuna-nightly
spec:
  # Set this to after your backups. A partition's date is the day in UTC on which
  # its Pod starts, so leave room before midnight for both deadlines.
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  startingDeadlineSeconds: 21600
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 4 # must equal the N of --shard=I/N below
      parallelism: 4
      backoffLimitPerIndex: 3 # so that one shard's failures stop no other
      activeDeadlineSeconds: 21600
      podFailurePolicy:
        rules:
          # An eviction is not the shard's fault.
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
          # The shard has written all its tables, and a retry would say the same:
          # 1 is a finding at or above --fail-on, 3 is a cluster with bad evidence.
          - action: FailIndex
            onExitCodes:
              operator: In
              values: [1, 3]
      template:
        metadata:
          labels:
            app.kubernetes.io/name: lacuna
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: lacuna
              image: lacuna # built from the Dockerfile, and pushed to your registry
              command: [/lacuna]
              args:
                - scan
                - --fleet=/evidence
                - --shard=$(JOB_COMPLETION_INDEX)/4
                - --parquet=/results
              env:
                - name: TMPDIR
                  value: /tmp
              resources:
                requests:
                  cpu: "2"
                  memory: 1Gi
                limits:
                  memory: 4Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: evidence
                  mountPath: /evidence
                  readOnly: true
                - name: results
                  mountPath: /results
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: evidence
              persistentVolumeClaim:
                claimName: lacuna-evidence
                readOnly: true
            - name: results
              persistentVolumeClaim:
                claimName: lacuna-results
            - name: tmp # compressed evidence is unpacked here, one cluster at a time
              emptyDir: {}
