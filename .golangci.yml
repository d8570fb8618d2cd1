version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      rules:
        unsafe:
          files:
            - "!**/internal/data/closure/**"
            - "!**/internal/data/codec/*.go"
            - "!**/internal/format/address.go"
            - "!**/internal/sys/prefetch/prefetch.go"
            - "!**/internal/shell/prompt/variables.go"
          deny:
            - pkg: unsafe
              desc: only the files listed in .golangci.yml may handle raw memory
        kubernetes:
          files: ["!**/internal/cluster/kubernetes/pods/**"]
          deny:
            - {pkg: k8s.io, desc: only the command may hold Kubernetes' libraries; see internal/cluster/kubernetes}
        vendors:
          files: ["!**/cloud/*.go", "!**/internal/storage/{azure,bucket}/*.go", "!$test"]
          deny:
            - {pkg: gocloud.dev, desc: only a program that imports package cloud pays for the vendors' libraries}
            - {pkg: github.com/hibana-go/hibana/internal/storage/azure, desc: it holds a vendor's library}
            - {pkg: github.com/hibana-go/hibana/internal/storage/bucket, desc: it holds a vendor's library}
        programs: # what a user's program links
          files: ["**/{rdd,rddtest}/*.go", "**/internal/{engine,ui,format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: golang.org/x/tools, desc: only the command pays for the analyzers}
            - {pkg: github.com/hibana-go/hibana/internal/vet, desc: only the command pays for the analyzers}
        # Imports point down this order: cmd, shell, rdd, engine, cluster, ui, format and event, storage,
        # data and hadoop, the rest. Each rule keeps a layer from those below it.
        below-shell:
          files: ["**/rdd/*.go", "**/internal/{engine,cluster,ui,format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/shell, desc: imports point down}
        below-rdd:
          files: ["**/internal/{engine,cluster,ui,format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/rdd, desc: imports point down}
        below-engine:
          files: ["**/internal/{cluster,ui,format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/engine, desc: imports point down}
        below-cluster:
          files: ["**/internal/{ui,format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/cluster, desc: imports point down}
        below-ui:
          files: ["**/internal/{format,event,storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/ui, desc: imports point down}
        below-format-and-event:
          files: ["**/internal/{storage,data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/format, desc: imports point down}
            - {pkg: github.com/hibana-go/hibana/internal/event, desc: imports point down}
        below-storage:
          files: ["**/internal/{data,hadoop,conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/storage, desc: imports point down}
        below-data-and-hadoop:
          files: ["**/internal/{conf,task,rpc,sys}/**", "!$test"]
          deny:
            - {pkg: github.com/hibana-go/hibana/internal/data, desc: imports point down}
            - {pkg: github.com/hibana-go/hibana/internal/hadoop, desc: imports point down}
    misspell:
      ignore-rules: [rela] # ELF's name for relocations with addends
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [staticcheck] # it does not know Hibana's own options of json tags
        path: (internal/format/.*_test|examples/etl/main)\.go
        text: SA5008
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
