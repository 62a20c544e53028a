# One command on a Dask cluster that the Dask operator starts for it, and removes afterwards.
# It needs volume.yaml and the secret dissim-tls: see docs/clusters.md.
# The operator speaks plain TCP to schedulers, so under TLS it can't autoscale: set replicas below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dissim-dask
data:
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /tls/tls.key
  DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE: "False"
---
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: dissim
spec:
  job:
    spec:
      restartPolicy: OnFailure # Running the command again resumes it.
      securityContext: &user
        runAsNonRoot: true
        fsGroup: 1000
      volumes: &volumes
        - name: data
          persistentVolumeClaim: {claimName: dissim-data}
        - name: tls
          secret: {secretName: dissim-tls, defaultMode: 0440}
      containers:
        - name: driver
          image: &image dissim-dask:0.1.0
          command: [dissim, compute, objects.npy, matrix.zarr, --on, $(DASK_SCHEDULER_ADDRESS)]
          env: &address
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://dissim-scheduler:8786"}
          envFrom: &settings
            - configMapRef: {name: dissim-dask}
            - secretRef: {name: dissim-s3, optional: true} # AWS_ACCESS_KEY_ID and the like.
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
  cluster:
    spec:
      worker:
        replicas: 8
        spec:
          securityContext: *user
          volumes: *volumes
          containers:
            - name: worker
              image: *image
              command: [dask, worker, $(DASK_SCHEDULER_ADDRESS), --name, $(DASK_WORKER_NAME), --nthreads, "4",
                        --no-dashboard, --dashboard-address, "127.0.0.1:0",
                        --preload, &tls dissim_dask.execution.tls, --preload-nanny, *tls]
              env: *address
              envFrom: *settings
              volumeMounts: *mounts
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {memory: 8Gi}
      scheduler:
        spec:
          securityContext: *user
          volumes: *volumes
          containers:
            - name: scheduler
              image: *image
              # For the dashboard: kubectl port-forward deployment/dissim-scheduler 8787
              command: [dask, scheduler, --protocol, tls, --dashboard-address, "127.0.0.1:8787", --preload, *tls]
              envFrom: *settings
              volumeMounts: *mounts
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
              readinessProbe:
                tcpSocket: {port: tcp-comm}
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: dissim
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
