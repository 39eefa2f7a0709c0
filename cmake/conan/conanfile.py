"""weft for Conan 2. `conan create cmake/conan` packages the checkout that this file is in."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, rmdir

required_conan_version = ">=2.0.5"

EIGEN = ("eigen/[>=3.4 <6]", "eigen::eigen")
XBYAK = ("xbyak/[>=6.68 <8]", "xbyak::xbyak")
# Each component's dependency, and the part of it that the component links.
COMPONENTS = {
    "fft": None,
    "nn": None,
    "grad": None,
    "lazy": XBYAK,
    "linalg": EIGEN,
    "eigen": EIGEN,
    "csv": ("fast_float/[>=3.9 <9]", "fast_float::fast_float"),
    "npz": ("libzip/[>=1.7 <2]", "libzip::libzip"),
    "safetensors": ("nlohmann_json/[>=3.11 <4]", "nlohmann_json::nlohmann_json"),
    "dlpack": ("dlpack/[>=0.6 <2]", "dlpack::dlpack"),
    "opencv": ("opencv/[>=4.5 <5]", "opencv::opencv_core"),
}


class Weft(ConanFile):
    name = "weft"
    description = "A fast header-only tensor library"
    license = "MIT"
    package_type = "library"
    topics = ("tensor", "numpy", "simd", "cuda")
    settings = ("os", "arch", "compiler", "build_type")
    options = {name: [True, False] for name in (*COMPONENTS, "compiled", "shared")}
    default_options = {
        **{name: dependency is None for name, dependency in COMPONENTS.items()},
        "compiled": False,
        "shared": False,
    }

    def checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def chosen(self) -> list[str]:
        return [name for name in COMPONENTS if self.options.get_safe(name)]

    def generates_code(self) -> bool:
        return bool(self.settings.arch == "x86_64" and self.settings.os != "Windows")

    def dependency_of(self, name: str) -> tuple[str, str] | None:
        return None if name == "lazy" and not self.generates_code() else COMPONENTS[name]

    def set_version(self) -> None:
        header = (self.checkout() / "include/weft/version.hpp").read_text()
        self.version = ".".join(re.findall(r"^#define \w+ (\d+)$", header, re.MULTILINE))

    def export_sources(self) -> None:
        for pattern in ("CMakeLists.txt", "LICENSE", "cmake/*", "include/*"):
            copy(self, pattern, self.checkout(), self.export_sources_folder, excludes="*.pyc")

    def configure(self) -> None:
        if not self.options.compiled:
            self.options.rm_safe("shared")
            self.package_type = "header-library"

    def requirements(self) -> None:
        wanted = {found[0] for name in self.chosen() if (found := self.dependency_of(name))}
        if self.options.compiled and self.generates_code():
            wanted.add(XBYAK[0])
        if self.options.csv and self.settings.os != "Linux":
            wanted.add("libiconv/[>=1.16 <2]")
        for reference in ("xsimd/[>=8.1 <15]", *sorted(wanted)):
            # It is the user's code that includes and calls them.
            self.requires(reference, transitive_headers=True, transitive_libs=True)

    def validate(self) -> None:
        if self.settings.compiler.get_safe("cppstd"):
            check_min_cppstd(self, 20)

    def package_id(self) -> None:
        if not self.info.options.compiled:
            self.info.clear()
            return
        # The library is the same whichever headers come with it.
        for name in COMPONENTS:
            self.info.options.rm_safe(name)
        self.info.requires.remove(*(set(self.info.requires.pkg_names) - {"xsimd", "xbyak"}))

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["WEFT_BUILD_TESTS"] = False
        toolchain.cache_variables["WEFT_BUILD_EXAMPLES"] = False
        toolchain.cache_variables["WEFT_BUILD_LIBRARY"] = bool(self.options.compiled)
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        source, package = Path(self.source_folder), Path(self.package_folder)
        # Conan writes the files by which build systems find a package.
        for folder in ("cmake", "pkgconfig", "doc"):
            rmdir(self, package / "share" / folder)
        copy(self, "LICENSE", source, package / "licenses")
        copy(self, "components.cmake", source / "cmake", package / "share/weft")
        copy(self, "targets.cmake", source / "cmake/conan", package / "share/weft")

    def package_info(self) -> None:
        # Conan's target for the whole package would otherwise take the core's name.
        self.cpp_info.set_property("cmake_target_name", "weft::all")
        self.cpp_info.set_property("pkg_config_name", "weft-all")
        self.cpp_info.set_property("cmake_build_modules", ["share/weft/targets.cmake"])

        core = self.add_component("core", ["xsimd::xsimd"])
        core.set_property("cmake_target_name", "weft::weft")
        core.set_property("pkg_config_name", "weft")
        if self.settings.os in ("Linux", "FreeBSD"):
            core.system_libs = ["pthread", "m"]
        for name in self.chosen():
            self.add_component(name, ["core", *(self.dependency_of(name) or ())[1:]])
        if self.options.csv and self.settings.os != "Linux":
            self.cpp_info.components["csv"].requires.append("libiconv::libiconv")
        if self.options.compiled:
            compiled = self.add_component("compiled", ["core"])
            if self.generates_code():
                compiled.requires.append(XBYAK[1])
            compiled.libs = ["weft"]
            compiled.libdirs = ["lib"]
            compiled.bindirs = ["bin"] if self.options.shared else []
            compiled.defines = ["WEFT_COMPILED"]
            if self.settings.os == "Linux" and not self.options.shared:
                compiled.sharedlinkflags = ["-Wl,--exclude-libs=libweft.a"]

    def add_component(self, name: str, requires: list[str]) -> object:
        component = self.cpp_info.components[name]
        component.requires = requires
        component.libdirs = []
        component.bindirs = []
        return component
