// binding.gyp compiles this folder as one file, since reading Node's headers is most of the work.
// It is listed first there, so that no core idles while this slow file finishes.
#include "addon/addon.cpp"
#include "addon/analyse.cpp"
#include "addon/binning.cpp"
#include "addon/call.cpp"
#include "addon/codec.cpp"
#include "addon/estimate.cpp"
#include "addon/parts.cpp"
#include "addon/predict.cpp"
#include "addon/rotate.cpp"
#include "addon/trees.cpp"
