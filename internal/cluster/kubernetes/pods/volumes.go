//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
	"github.com/hibana-go/hibana/internal/conf"
)

const (
	homeVolume = "hibana-home"
	planVolume = "hibana-plan"
	// scratchPrefix starts the name of a volume for scratch files, as in Spark.
	scratchPrefix = "spark-local-dir-"
)

// setVolumes mounts the user's volumes and Secrets, and Hibana's own. It returns the folders for scratch files.
func (b blueprint) setVolumes(pod *corev1.Pod, settings conf.Values) (scratch []string, _ error) {
	main := &pod.Spec.Containers[0]
	add := func(mount corev1.VolumeMount, source corev1.VolumeSource) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: source})
		main.VolumeMounts = append(main.VolumeMounts, mount)
	}
	addSecret := func(volume, secret, path string) {
		add(corev1.VolumeMount{Name: volume, MountPath: path, ReadOnly: true}, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}})
	}
	add(corev1.VolumeMount{Name: homeVolume, MountPath: launcher.HomeDir}, corev1.VolumeSource{EmptyDir: new(corev1.EmptyDirVolumeSource)})
	addSecret(planVolume, b.secret, launcher.PlanDir)

	secrets := b.Secrets.Get(settings)
	for i, name := range slices.Sorted(maps.Keys(secrets)) {
		addSecret(fmt.Sprint("secret-", i+1), name, secrets[name])
	}

	volumes := map[string]volumeSettings{}
	for name, value := range b.Volumes.Get(settings) {
		parts := strings.SplitN(name, ".", 3)
		if len(parts) < 3 {
			return nil, fmt.Errorf("setting %s%s: want TYPE.NAME.mount.… or TYPE.NAME.options.…", b.Volumes.Prefix, name)
		}
		volume := parts[0] + "." + parts[1]
		volumes[volume] = merged(volumes[volume], volumeSettings{parts[2]: value})
	}
	for _, volume := range slices.Sorted(maps.Keys(volumes)) {
		kind, name, _ := strings.Cut(volume, ".")
		mount, source, err := volumes[volume].parse(kind, name)
		if err != nil {
			return nil, fmt.Errorf("settings %s%s: %w", b.Volumes.Prefix, volume, err)
		}
		add(mount, source)
	}

	for _, mount := range main.VolumeMounts {
		if strings.HasPrefix(mount.Name, scratchPrefix) {
			scratch = append(scratch, mount.MountPath)
		}
	}
	if scratch != nil {
		return scratch, nil
	}
	own := new(corev1.EmptyDirVolumeSource)
	if conf.KubeScratchInMemory.Get(settings) {
		own.Medium = corev1.StorageMediumMemory
	}
	add(corev1.VolumeMount{Name: scratchPrefix + "1", MountPath: launcher.ScratchDir}, corev1.VolumeSource{EmptyDir: own})
	return []string{launcher.ScratchDir}, nil
}

// volumeSettings are those of one volume, by the ends of their names, such as "mount.path".
type volumeSettings map[string]string

// take returns a setting and removes it, so that what is left at the end is unknown.
func (v volumeSettings) take(name string) string {
	defer delete(v, name)
	return v[name]
}

func (v volumeSettings) parse(kind, name string) (mount corev1.VolumeMount, source corev1.VolumeSource, err error) {
	mount = corev1.VolumeMount{Name: name, MountPath: v.take("mount.path"), SubPath: v.take("mount.subPath"), SubPathExpr: v.take("mount.subPathExpr")}
	if mount.ReadOnly, err = strconv.ParseBool(cmp.Or(v.take("mount.readOnly"), "false")); err != nil {
		return mount, source, errors.New("mount.readOnly must be true or false")
	}
	source, err = v.source(kind)
	switch {
	case err != nil:
	case len(v) > 0:
		err = fmt.Errorf("this type of volume has no %s", strings.Join(slices.Sorted(maps.Keys(v)), " or "))
	case mount.MountPath == "":
		err = errors.New("mount.path is missing")
	}
	return mount, source, err
}

func (v volumeSettings) source(kind string) (source corev1.VolumeSource, err error) {
	switch kind {
	case "emptyDir":
		source.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMedium(v.take("options.medium"))}
		source.EmptyDir.SizeLimit, err = v.size()
	case "hostPath":
		source.HostPath = &corev1.HostPathVolumeSource{Path: v.take("options.path"), Type: new(corev1.HostPathType(v.take("options.type")))}
	case "nfs":
		source.NFS = &corev1.NFSVolumeSource{Server: v.take("options.server"), Path: v.take("options.path")}
	case "persistentVolumeClaim":
		if claim := v.take("options.claimName"); claim != "OnDemand" {
			source.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		} else {
			source.Ephemeral, err = v.claimOnDemand()
		}
	default:
		err = errors.New("the type must be emptyDir, hostPath, nfs or persistentVolumeClaim; a pod template can have any other")
	}
	return source, err
}

// claimOnDemand returns an ephemeral volume, whose claim Kubernetes creates with the pod and deletes with it.
func (v volumeSettings) claimOnDemand() (*corev1.EphemeralVolumeSource, error) {
	size, err := v.size()
	if size == nil {
		return nil, cmp.Or(err, errors.New("a claim on demand needs options.sizeLimit"))
	}
	claim := corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
	}
	if class := v.take("options.storageClass"); class != "" {
		claim.StorageClassName = &class
	}
	return &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claim}}, nil
}

// size returns nil if none is given.
func (v volumeSettings) size() (*resource.Quantity, error) {
	text := v.take("options.sizeLimit")
	if text == "" {
		return nil, nil
	}
	size, err := resource.ParseQuantity(text)
	if err != nil {
		return nil, fmt.Errorf("options.sizeLimit must be a quantity such as 100Gi, not %q", text)
	}
	return &size, nil
}
