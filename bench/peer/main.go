// Times OLM v1's resolver, renderer and CRD check on the work of bench/in_process.cc, and prints the median
// seconds of each as one JSON object.
//
// It uses the internal packages of operator-controller, so copy this folder into a checkout of that project
// as cmd/inprocess, and there run:
//
//	go build -tags containers_image_openpgp ./cmd/inprocess
//	./inprocess CORPUS_DIR
//
// CORPUS_DIR holds the unpacked catalogs/ and bundles/.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/go-logr/logr"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	ocv1 "github.com/operator-framework/operator-controller/api/v1"
	"github.com/operator-framework/operator-controller/internal/operator-controller/applier"
	"github.com/operator-framework/operator-controller/internal/operator-controller/catalogmetadata/cache"
	catalogclient "github.com/operator-framework/operator-controller/internal/operator-controller/catalogmetadata/client"
	"github.com/operator-framework/operator-controller/internal/operator-controller/resolve"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/bundle/source"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/preflights/crdupgradesafety"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/render/certproviders"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/render/registryv1"
)

// Each piece of work is repeated until both are reached.
const (
	leastRuns = 11
	leastTime = time.Second
)

var ctx = logr.NewContext(context.Background(), logr.Discard())

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect[T comparable](got, want T) {
	if got != want {
		panic(fmt.Sprintf("got %v, want %v", got, want))
	}
}

func medianSeconds(work func()) float64 {
	work()
	runtime.GC()
	var seconds []float64
	for begun := time.Now(); len(seconds) < leastRuns || time.Since(begun) < leastTime; {
		start := time.Now()
		work()
		seconds = append(seconds, time.Since(start).Seconds())
	}
	slices.Sort(seconds)
	return seconds[len(seconds)/2]
}

// The controller's resolver, over one catalog that is in its disk cache already.
func resolverOver(catalogDir, cacheDir string) resolve.Resolver {
	catalog := ocv1.ClusterCatalog{}
	catalog.Name = "bench"
	catalog.Status.Conditions = []metav1.Condition{{Type: ocv1.TypeServing, Status: metav1.ConditionTrue}}
	catalog.Status.ResolvedSource = &ocv1.ResolvedCatalogSource{Image: &ocv1.ResolvedImageSource{Ref: "bench"}}

	var served bytes.Buffer
	check(declcfg.WalkMetasFS(ctx, os.DirFS(catalogDir), func(_ string, meta *declcfg.Meta, err error) error {
		if err == nil {
			served.Write(meta.Blob)
		}
		return err
	}, declcfg.WithConcurrency(1)))
	disk := cache.NewFilesystemCache(cacheDir)
	must(disk.Put(catalog.Name, catalog.Status.ResolvedSource.Image.Ref, &served, nil))

	list := func(context.Context, ...client.ListOption) ([]ocv1.ClusterCatalog, error) {
		return []ocv1.ClusterCatalog{catalog}, nil
	}
	return &resolve.CatalogResolver{
		WalkCatalogsFunc: resolve.CatalogWalker(list, catalogclient.New(disk, nil).GetPackage),
		Validations:      []resolve.ValidationFunc{resolve.NoDependencyValidation},
	}
}

func decide(resolver resolve.Resolver, packageName, want string) func() {
	extension := &ocv1.ClusterExtension{}
	extension.Spec.Source.Catalog = &ocv1.CatalogFilter{PackageName: packageName}
	return func() {
		bundle, _, _, err := resolver.Resolve(ctx, extension, nil)
		check(err)
		expect(bundle.Name, want)
	}
}

func readAndRender(bundleDir string, wantObjects int) func() {
	provider := applier.RegistryV1ManifestProvider{
		BundleRenderer:          registryv1.Renderer,
		CertificateProvider:     certproviders.CertManagerCertificateProvider{},
		IsWebhookSupportEnabled: true,
	}
	extension := &ocv1.ClusterExtension{}
	extension.Spec.Namespace = "operators"
	return func() { expect(len(must(provider.Get(os.DirFS(bundleDir), extension))), wantObjects) }
}

// Stands for the API server, at no cost.
type liveCRDs struct {
	extclient.CustomResourceDefinitionInterface
	byName map[string]*extv1.CustomResourceDefinition
}

func (live liveCRDs) Get(_ context.Context, name string, _ metav1.GetOptions) (*extv1.CustomResourceDefinition, error) {
	return live.byName[name], nil
}

// Gives the check of all of a bundle's CRDs against those of another.
func crdCheck(liveDir, proposedDir string) func() error {
	live := liveCRDs{byName: map[string]*extv1.CustomResourceDefinition{}}
	for _, crd := range must(source.FromFS(os.DirFS(liveDir)).GetBundle()).CRDs {
		live.byName[crd.Name] = &crd
	}
	var proposed []client.Object
	for _, crd := range must(source.FromFS(os.DirFS(proposedDir)).GetBundle()).CRDs {
		proposed = append(proposed, &crd)
	}
	preflight := crdupgradesafety.NewPreflight(live)
	return func() error { return preflight.Upgrade(ctx, proposed) }
}

// The way back removes fields, which shows that the check can fail.
func checkSafeUpgrade(olderDir, newerDir string) func() {
	expect(crdCheck(newerDir, olderDir)() != nil, true)
	upgrade := crdCheck(olderDir, newerDir)
	return func() { check(upgrade()) }
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: inprocess CORPUS_DIR")
	}
	in := func(path string) string { return filepath.Join(os.Args[1], path) }
	cacheDir := must(os.MkdirTemp("", "inprocess-"))
	defer os.RemoveAll(cacheDir)
	resolver := resolverOver(in("catalogs/community-v4.20"), cacheDir)

	check(json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"DecideKepler":     medianSeconds(decide(resolver, "kepler-operator", "kepler-operator.v0.24.0")),
		"DecideDellCsm":    medianSeconds(decide(resolver, "dell-csm-operator", "dell-csm-operator.v1.11.3")),
		"RenderEclipseChe": medianSeconds(readAndRender(in("bundles/eclipse-che/7.121.0"), 14)),
		"CheckCrd": medianSeconds(checkSafeUpgrade(
			in("bundles/opentelemetry-operator/0.156.0"), in("bundles/opentelemetry-operator/0.157.0"))),
	}))
}
