# Sentinel and vLLM in one pod. vLLM listens on loopback only, so no client can go round Sentinel.
settings:
  upstream: http://127.0.0.1:8000/v1

sidecars:
  - name: vllm
    image: vllm/vllm-openai:v0.11.0
    args:
      - --model=HuggingFaceTB/SmolLM2-1.7B-Instruct
      - --host=127.0.0.1
      - --port=8000
    env:
      - {name: HF_HOME, value: /models}
    resources:
      limits: {nvidia.com/gpu: "1"}
    # Sentinel starts once this passes. An httpGet probe could not reach loopback.
    startupProbe:
      exec: &health
        command:
          - python3
          - -c
          - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/health")
      periodSeconds: 10
      timeoutSeconds: 5
      failureThreshold: 120
    # The pod leaves its Service while vLLM is down.
    readinessProbe:
      exec: *health
      timeoutSeconds: 5
    volumeMounts:
      - {name: models, mountPath: /models}
      - {name: shm, mountPath: /dev/shm}

extraVolumes:
  - name: models
    emptyDir: {}
  - name: shm
    emptyDir: {medium: Memory, sizeLimit: 2Gi}

tolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
