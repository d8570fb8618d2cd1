.PHONY: image test-kubernetes kubernetes-up kubernetes-down

IMAGE = localhost/hibana:latest

image: ## Build the stock image as dist/hibana-image.tar, named IMAGE; with PUSH=1, push it too
	scripts/image dist/hibana-image.tar '$(IMAGE)' $(if $(PUSH),-push)

# The same tags as the cluster's own build, so that nothing is compiled twice.
KUBERNETES_TEST = go test -tags nocloud,kubernetes -count 1 -v

test-kubernetes: ## Run jobs on a real Kubernetes cluster, in namespaces of its own
	go test -C deploy/image -v .
	$(KUBERNETES_TEST) ./internal/cluster/kubernetes/pods ./internal/cluster/kubernetes/launcher
	scripts/kubernetes/cluster.sh run $(KUBERNETES_TEST) -parallel 8 -timeout 20m ./internal/cluster/kubernetes

kubernetes-up: ## Start that cluster, and say how to reach it
	@scripts/kubernetes/cluster.sh up

kubernetes-down: ## Stop that cluster and delete its files
	@scripts/kubernetes/cluster.sh down
