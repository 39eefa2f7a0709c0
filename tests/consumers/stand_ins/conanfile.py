"""Stands in for Conan Center's package of the name that it is given, with Debian's files."""

from conan import ConanFile


class StandIn(ConanFile):
    package_type = "static-library"

    def package_info(self) -> None:
        info = self.cpp_info
        info.includedirs = info.libdirs = info.bindirs = []
        if self.name == "xsimd":
            info.set_property("cmake_target_name", "xsimd")
        elif self.name == "eigen":
            info.set_property("cmake_file_name", "Eigen3")
            info.set_property("cmake_target_name", "Eigen3::Eigen")
            info.includedirs = ["/usr/include/eigen3"]
        elif self.name == "libzip":
            info.set_property("cmake_target_name", "libzip::zip")
            info.system_libs = ["zip"]
        elif self.name == "opencv":
            info.set_property("cmake_file_name", "OpenCV")
            core = info.components["opencv_core"]
            core.includedirs = ["/usr/include/opencv4"]
            core.libdirs = []
            core.system_libs = ["opencv_core"]
