# Runs contend compare as four shards, each on a node of its own.
# Set REPOSITORY, OLD and NEW, and when the Job has ended, apply kubernetes-report.yaml.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: contend-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: contend
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  # Two attempts of one shard must not run at once.
  podReplacementPolicy: Failed
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: contend
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: contend
      containers:
        - name: contend
          image: golang:1.26
          env:
            - name: REPOSITORY
              value: https://git.example.com/shop.git
            # Commits, since a branch can move between the shards' clones.
            - name: OLD
              value: the-old-commit
            - name: NEW
              value: the-new-commit
            # Kubernetes sets JOB_COMPLETION_INDEX, but not this. It must equal completions.
            - name: JOB_COMPLETIONS
              value: "4"
            - name: RESULTS
              value: /results/shards
            - name: HOME
              value: /work
          workingDir: /work
          command: [bash, -euc]
          args:
            - |
              command -v contend || go install github.com/contend/contend/cmd/contend@latest
              git clone --quiet -- "$REPOSITORY" repo
              cd repo
              git checkout --quiet --detach "$NEW"
              # Status 1 is a finished shard that found something slower; it needs no retry.
              contend compare "$OLD" ./... --shard auto --out "$RESULTS/{shard}" || [ $? = 1 ]
          # Whole CPUs, with limits equal to requests, get cores of their own under the static CPU manager.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: work, mountPath: /work}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: contend-results
        - name: work
          emptyDir: {}
